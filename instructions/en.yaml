# Jinja templates. Numbers, shapes and keys come from the task; nothing may hint at the distributions.
# A blank line ends a paragraph, and a backslash ends a line. An instruction page with an empty body is left out.

words:
  go_on: Press Enter to go on.
  go_back: Backspace goes back.
  and: and
  amount: '{{ digits }} {{ unit_singular if digits in ("1", "−1") else unit }}'
  shape: shape
  picture: picture
  rating_question: How sure are you of your choice?
  rating_lowest: guessing
  rating_highest: certain
  decimal_mark: "."
  left: left
  middle: top
  right: right
  circle: a circle
  square: a square
  triangle: a triangle
  diamond: a diamond
  pentagon: a pentagon
  hexagon: a hexagon
  star: a star
  cross: a cross

checks:                           # for the experimenter, on the first page
  ignored_columns: "These columns of {{ file }} have no effect: {{ columns }}."
  narrow_rewards: >-
    The rewards go from {{ lowest | number }} to {{ highest | number }}, but bonuses and fits will take the
    task's range, {{ min | number }} to {{ max | number }}.
  other_task: The other sessions in this folder are of '{{ task }}'.
  extra_session: This is session {{ session }}, but the task has only {{ sessions }}.
  unfinished_session: Session {{ session }} of '{{ participant }}' is unfinished.
  absent_session: Session {{ session }} of '{{ participant }}' is not in this folder.
  no_schedule: "{{ other }} played {{ file }}, but with no --schedule this one is newly drawn."
  no_group: The other participants have a group, and this one has none.
  edited_task: >-
    The task '{{ task }}' has been edited since {{ other }}.
    Sessions that differ in symbols or distributions cannot be fitted together.
  shared_symbols: >-
    Some sets share symbols, so a symbol may have two worths. This schedule is played as it was stored.
    For the cause, run neig task on the task file.
  left_early: This participant left early, and has read the debriefing.
  new_backup: The backup folder {{ folder }} was not there, and has been made.
  untranslated: "{{ file }} lacks the page {{ page }}, which will be in English."

pages:
  briefing:
    title: For the experimenter
    body: |
      Task: {{ task }}\
      Participant: {{ participant }}{% if group %}, in the group {{ group }}{% endif %}\
      Session: {{ session }}{% if resumed %}, resumed after {{ resumed }} turn{{ "s" if resumed > 1 }}{% endif %}\
      Language: {{ language }}{% if answers %}\
      {% for name, answer in answers.items() %}{{ name }}: {{ answer }}{{ "  ·  " if not loop.last }}{% endfor %}
      {%- endif %}{% if source != "person" %}\
      Logged as {{ source }}, and not as a participant{% endif %}

      {% for doubt in doubts %}CHECK: {{ doubt }}

      {% endfor %}
    footer: "Enter: all is right.     Escape: stop."

  trigger_check:
    title: For the experimenter
    body: "Have the scanner send a pulse, or press the key that it sends: “ {{ key }} ”"
    footer: &refused "{% if refused %}That key cannot be used here.{% endif %}"

  key_check:
    title: Your keys
    body: |
      Rest {{ "the fingers of your right hand" if keys | join in (",;", "JKL") else "your fingers" }}
      on the keys shown below.

      {% if keys | length > 3 %}Press the key for the box that is lit{% else %}Press the key for the {{ shape }}
      {{ "at" if place == "middle" else "on" }} the {{ place | word }}{% endif %}: “ {{ key }} ”
    footer: *refused

  rating_key_check:
    title: Your keys
    body: |
      Other keys say how sure you are, from 1 to {{ rating_levels }}.

      Press the key for {{ level }}: “ {{ key }} ”
    footer: *refused

  key_test:
    title: Try your keys
    body: |
      Press each key. The box in the same position should light up.

      {% if pulses is not none %}Scanner pulses received: {{ pulses }}{% endif %}
    footer: "Enter: all is well.     Backspace: set the keys again."

  welcome:
    title: Welcome
    body: |
      You are about to play a game of about {{ minutes }} minute{{ "s" if minutes > 1 }}.

      {% if most > least %}You will be paid from {{ least | number }} to {{ most | number }} {{ currency }},
      depending on how well you do.{% elif most %}You will be paid {{ most | number }} {{ currency }}.{% endif %}
      {% if play_money %}What you win in the game ({{ unit }}) is play money
      {{- ", and is not what you will be paid" if most }}.{% endif %}

      {% if sets %}The {{ shape }}s come in fixed groups, and on each turn you will see one group.
      {% elif pictures %}On each turn you will see these pictures.
      {% else %}On each turn you will see {{ symbols | map("word") | listed }}.
      {% endif %}Pick one{{ " " ~ shape if sets }}{{ ", and the screen will show what it paid" if "none" not in shown }}.

  answering:
    title: How to answer
    body: |
      Each key picks the {{ shape }} in its position, as shown below. Only your first press counts.

      The {{ shape }}s appear briefly, and you have {{ response | number }} s to answer.
      If you are too slow you will see “ _ ” and
      {% if miss_value %}that turn will count as {{ miss_value | amount }}{% else %}win nothing on that turn{% endif %}.

  goal:
    title: Your goal
    body: |
      {% if moving %}The {{ shape }}s move from turn to turn. What you win depends on the {{ shape }} that you pick,
      and never on where it is.{% endif %}

      {{ "In each group, one" if sets else "One" }} {{ shape }} {{ "may pay" if may_change else "pays" }} more than
      the {{ "others" if keys | length > 2 else "other" }} on average, though not on every turn. Try to find it.
      {% if reverses %}From time to time, with no warning, another {{ shape }} will become the best one.
      {% endif %}{% if drifts %}What each {{ shape }} pays on average changes little by little,
      so the best one may not stay the best.
      {% endif %}{% if may_change %}Which one is the best may change, with no warning.
      {% elif not reverses and not drifts %}It stays the best throughout the game.{% endif %}

      {% if new_games %}You will play several games with the same {{ shape }}s. A message tells you when a new one
      begins. You must then find the best {{ shape }} again.{% endif %}

  new_session:                    # in a later session, where symbols come back without reversals
    title: A new game
    body: |
      You have seen these {{ shape }}s before, but today a new game begins.

      Do not rely on what they paid last time: find the best one again.

  offers:
    title: What is on offer
    body: |
      {% if forced %}On some turns only one {{ shape }} appears. Pick it with the key for its position:
      it pays as it would on any other turn.{% endif %}

      {% if limited %}On some turns, not every {{ shape }} appears. Pick among those that do.{% endif %}

      {% if forced or limited %}The key for an empty position does nothing.{% endif %}

  outcomes:
    title: What you will see
    body: |
      {% if losses %}You can lose as well as win. A number with a minus sign is a loss.{% endif %}

      {% if "all" in shown %}After {{ "some of your choices" if shown | length > 1 else "each choice" }} you will see
      what every {{ shape }} would have paid. Only the one that you picked counts; it has a frame round it.{% endif %}

      {% if "none" in shown %}After {{ "some of your choices" if shown | length > 1 else "each choice" }} you will see
      “ ? ” in place of the result. The result is hidden, but it counts all the same.{% endif %}

  rating:
    title: How sure are you?
    body: |
      {% if rating %}After choosing, say how sure you are that you picked the best {{ shape }},
      from 1 ({{ "rating_lowest" | word }}) to {{ rating_levels }} ({{ "rating_highest" | word }}), with the keys below.

      You have {{ rating | number }} s for that. It does not change what you win.{% endif %}

  breaks:
    title: Breaks
    body: |
      {% if blocks > 1 %}The game has {{ blocks }} parts, with a break after each but the last.
      Rest as long as you like, then press Enter to play on.

      Breaks have no bearing on the game: it carries on just where you left it.{% endif %}

  bonuses:
    title: Your bonus
    body: |
      {% if block_bonus %}Each part earns you a bonus of up to {{ block_bonus | number }} {{ currency }}.
      The higher your average reward in that part, the larger the bonus.{% endif %}
      {% if other_participant %}After each part, you will also see another participant’s score.{% endif %}

      {% if final_bonus %}At the end, {{ final_draws }} of your turns are drawn at random. The higher their
      average, the larger your final bonus, up to {{ final_bonus | number }} {{ currency }}.{% endif %}

      {% if most > least %}A turn with no answer counts as {{ miss_value | amount if miss_value else "zero" }}.{% endif %}

  extra:                          # for anything else that your study has to say
    title: ""
    body: ""

  before_starting:
    title: Before you start
    body: |
      {% if training %}You will first play a short practice game, which does not count.
      After it, you can ask any questions.{% else %}If you have any questions, please ask them now.{% endif %}

      Please do not describe the game to anyone who may take part later.

  training:
    title: Practice
    body: These turns do not count. Place your fingers on the keys.
    footer: Press Enter to start.

  training_over:
    title: End of the practice
    body: Please call the experimenter, and ask any questions that you have.
    footer: "Experimenter: press Tab."

  training_review:
    title: For the experimenter
    body: |
      Choices of the best {{ shape }} in the second half of each episode:

      {% for episode in episodes %}Episode {{ loop.index }}{{ " (%s)" % episode.set if episode.set }}:
      {{ episode.correct }} of {{ episode.trials }}
      {%- if episode.reversed %}, reversal {{ "followed" if episode.followed else "NOT followed" }}{% endif %}\
      {% endfor %}Missed turns: {{ misses }}
    footer: "C: continue to the game.{% if may_repeat %}     R: repeat the practice.{% endif %}"

  ready:
    title: The game begins
    body: |
      {% if training and not reverses %}The game starts afresh: what paid best in the practice tells you nothing.{% endif %}

      From now on, every turn counts. Place your fingers on the keys.
    footer: Press Enter to start.

  new_game:                       # shown for four seconds, where a set has the symbols of an earlier one
    title: A new game begins
    body: These {{ shape }}s start afresh. Find the best one again.
    footer: ""

  break:
    title: "{% if block < blocks %}Break{% else %}Last part done{% endif %} ({{ block }}/{{ blocks }})"
    body: |
      {% if block_bonus %}Your average in this part: {{ mean | amount(decimals) }}\
      {% if other is not none %}Another participant, on the same turns: {{ other | amount(decimals) }}\
      {% endif %}Your bonus for this part: {{ bonus | number(2) }} {{ currency }}{% if earlier %}\
      Your earlier averages: {{ earlier[-12:] | map("number", decimals) | join("  ·  ") }}{% endif %}{% endif %}

      {% if choice %}Your last choice was {{ "the one below" if pictures else choice | word }}
      {%- if reward is not none %}, and it paid {{ reward | amount }}{% endif %}.{% endif %}

  resumed:
    title: Ready to carry on
    body: |
      The game carries on just where you left it. Place your fingers on the keys.

      {% if choice %}Your last choice was {{ "the one below" if pictures else choice | word }}
      {%- if reward is not none %}, and it paid {{ reward | amount }}{% endif %}.{% endif %}

  pause:
    title: Pause
    body: |
      {% if misses %}No answer was received on the last {{ misses }} turns.
      Please call the experimenter, who will check the keyboard.{% else %}The game is paused.{% endif %}

      It will carry on just where you left it.

  quit:
    title: Stop the session?
    body: |
      Every turn played so far is saved.

      Enter: carry on.\
      Y: stop for now. The session can be resumed later.{% if may_leave %}\
      Tab: the participant is leaving. Show the {{ "payment and the " if most }}debriefing.{% endif %}
    footer: ""

  scanner:
    title: Get ready
    body: Waiting for the scanner…
    footer: ""

  payment:
    title: The game is over
    body: |
      For taking part: {{ least | number(2) }} {{ currency }}{% if block_bonus %}\
      Bonuses for the parts: {{ bonuses | number(2) }} {{ currency }}{% endif %}{% if final_bonus %}\
      Final bonus: {{ final | number(2) }} {{ currency }}{% endif %}

      Rounded up, you have earned {{ total | number(2) }} {{ currency }}.

  until_next_time:
    title: Thank you
    body: |
      That is all for today. We will explain the study after your last session.

      Please do not describe the game to anyone who may take part later.
    footer: Please call the experimenter. Enter closes this window.

  debriefing:
    title: Thank you
    body: |
      This study asks how people learn which option is best when rewards vary
      {{- " and the best option changes" if reverses or drifts }}.

      {% if other_participant %}One thing that we told you was not true: the “other participant” was not
      a person. It was a computer program, set to score a little above you so that you would keep trying.
      Its score says nothing about how well you played, and did not affect your pay.{% endif %}

      The experimenter will answer your questions. Please do not describe the game to anyone who may
      take part later.
    footer: Please call the experimenter. Enter closes this window.
