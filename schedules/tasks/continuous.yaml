# Two symbols with bimodal rewards (Sulem 2017). Copy this file to make a task of your own.
# † marks a value that the thesis gives only in a figure, or not at all.

name: continuous                # goes into logs and file names: give your copy another
symbols: [circle, square]       # two to six of: circle square triangle diamond pentagon hexagon star cross
keys: [",", ";"]                # as printed on the keys, left to right; the key check learns the rest
unit: €                         # shown after a reward

rewards: {min: 11, max: 99, step: 1}

# One for each symbol, best first. 35 is a low reward that signals the best symbol; 75, a high one, the worst.
distributions:
  best:                         # mean 64.4
    modes:
      - {mean: 90, sd: 7.76, weight: 0.54}    # SDs†, solved for the thesis's mean
      - {mean: 35, sd: 7.76, weight: 0.36}
    flat: 0.10
  worst:                        # mean 45.6
    modes:
      - {mean: 20, sd: 7.76, weight: 0.54}
      - {mean: 75, sd: 7.76, weight: 0.36}
    flat: 0.10

trials: 936                     # in a session, training aside
episodes: {count: 36, shortest: 18, longest: 34}    # an episode runs from one reversal to the next
blocks: 6
sessions: 1

training: {trials: 78, episodes: 3}                 # remove this line for no training

controls:
  longest_run: 4                # † the same arrangement at most this often in a row
  mean_tolerance: 0.3           # † how far a distribution's mean over a session may stray

timing:                         # seconds
  symbols: 1.0                  # how long the symbols stay, whenever the answer comes
  response: 1.2                 # from the onset: the last moment to answer
  delay: 0.1                    # from the press to the reward
  miss: 1.3                     # † from the onset to the underscore, if there was no press
  reward: 1.8                   # how long the reward stays
  trial: 3.5                    # from one onset to the next

pause_after_misses: 5           # in a row

payment:                        # †
  currency: €
  base: 10
  block_bonus: 4                # the most for a block; 0 shows no scores at breaks
  final_bonus: 6                # the most for the trials drawn at the end
  final_draws: 20
  round_up_to: 0.10

other_participant:              # a deception: the debriefing tells it, and your ethics approval must cover it
  shown: true
  lead: [1, 3]                  # † by how many points this simulated player is ahead
