# Three symbols with bimodal rewards and three types of reversal (Sulem 2017).
# Copy this file to make a task of your own.
# † marks a value that the thesis gives only in a figure, or not at all.

name: three-option              # goes into logs and file names: give your copy another
symbols: [circle, square, triangle]   # of: circle square triangle diamond pentagon hexagon star cross
keys: [J, K, L]                 # † left, top, right: neighbours on French and US keyboards alike
unit: €                         # shown after a reward

rewards: {min: 11, max: 99, step: 1}

distributions:                  # one for each symbol, best first; SDs† and weights†
  best:                         # mean 67.2
    modes:
      - {mean: 48, sd: 6.81, weight: 0.5}
      - {mean: 88, sd: 6.81, weight: 0.5}
  middle:                       # mean 55.0
    modes:
      - {mean: 35, sd: 6.81, weight: 0.5}
      - {mean: 75, sd: 6.81, weight: 0.5}
  worst:                        # mean 42.8
    modes:
      - {mean: 22, sd: 6.81, weight: 0.5}
      - {mean: 62, sd: 6.81, weight: 0.5}

trials: 1040                    # in a session, training aside
episodes: {count: 40, shortest: 18, longest: 34}    # count†; an episode runs from one reversal to the next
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
  block_bonus: 0                # the most for a block; 0 shows no scores at breaks
  final_bonus: 30               # the most for the trials drawn at the end
  final_draws: 20
  round_up_to: 0.10
