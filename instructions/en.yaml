# Jinja templates. Numbers, shapes and keys come from the task; nothing may hint at the distributions.

words:
  go_on: Press Enter to go on.
  and: and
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

pages:
  key_check:
    title: Your keys
    body: |
      Rest the fingers of your right hand on the keys shown below.

      Press the key for the shape {{ "at" if place == "middle" else "on" }} the {{ place | word }}: “ {{ key }} ”
    footer: "{% if refused %}That key cannot be used here.{% endif %}"

  key_test:
    title: Try your keys
    body: Press each key. The box in the same position should light up.
    footer: "Enter: all is well.     Backspace: set the keys again."

  welcome:
    title: Welcome
    body: |
      You are about to play a game of about {{ minutes }} minute{{ "s" if minutes > 1 }}.

      {% if most > least %}You will be paid from {{ least | number }} to {{ most | number }} {{ currency }},
      depending on how well you do.{% elif most %}You will be paid {{ most | number }} {{ currency }}.{% endif %}

      On each turn you will see {{ symbols | map("word") | listed }}.
      Pick one, and the screen will show what it paid.

  answering:
    title: How to answer
    body: |
      Each key picks the shape in its position, as shown below. Only your first press counts.

      The shapes appear briefly, and you have {{ response | number }} s to answer.
      If you are too slow you will see “ _ ” and win nothing on that turn.

  goal:
    title: Your goal
    body: |
      The shapes move from turn to turn. What you win depends on the shape that you pick,
      and never on where it is.

      Try to find the shape that pays the most. From time to time, with no warning,
      another shape will become the best one.

  breaks:
    title: Breaks
    body: |
      The game has {{ blocks }} parts, with a break after each but the last.
      Rest as long as you like, then press Enter to play on.

      Breaks have no bearing on the game: it carries on just where you left it.

  bonuses:
    title: Your bonus
    body: |
      {% if block_bonus %}Each part earns you a bonus of up to {{ block_bonus | number }} {{ currency }}.
      The higher your average reward in that part, the larger the bonus.{% endif %}

      {% if final_bonus %}At the end, {{ final_draws }} of your turns are drawn at random. The higher their
      average, the larger your final bonus, up to {{ final_bonus | number }} {{ currency }}.{% endif %}

      A turn with no answer counts as zero.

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
      Choices of the best shape in the second half of each episode:

      {% for episode in episodes %}Episode {{ loop.index }}: {{ episode.correct }} of {{ episode.trials }}
      {%- if not loop.first %}, reversal {{ "followed" if episode.followed else "NOT followed" }}{% endif %}\
      {% endfor %}Missed turns: {{ misses }}
    footer: "C: continue to the game.{% if may_repeat %}     R: repeat the practice.{% endif %}"

  ready:
    title: The game begins
    body: From now on, every turn counts. Place your fingers on the keys.
    footer: Press Enter to start.

  break:
    title: "{% if block < blocks %}Break{% else %}Last part done{% endif %} ({{ block }}/{{ blocks }})"
    body: |
      {% if block_bonus %}Your average in this part: {{ mean | number(1) }} {{ unit }}\
      {% if other is not none %}Another participant, on the same turns: {{ other | number(1) }} {{ unit }}\
      {% endif %}Your bonus for this part: {{ bonus | number(2) }} {{ currency }}{% if earlier %}\
      Your earlier averages: {{ earlier[-12:] | map("number", 1) | join("  ·  ") }}{% endif %}{% endif %}

      {% if choice and block < blocks %}Your last choice was {{ choice | word }},
      and it paid {{ reward | number }} {{ unit }}.{% endif %}

  resumed:
    title: Ready to carry on
    body: |
      The game carries on just where you left it. Place your fingers on the keys.

      {% if choice %}Your last choice was {{ choice | word }}, and it paid {{ reward | number }} {{ unit }}.{% endif %}

  pause:
    title: Pause
    body: |
      {% if misses %}No answer was received on the last {{ misses }} turns.
      Please call the experimenter, who will check the keyboard.{% else %}The game is paused.{% endif %}

      It will carry on just where you left it.

  quit:
    title: Stop the session?
    body: Every turn played so far is saved, and the session can be resumed later.
    footer: "Y: stop.     Enter: carry on."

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
      This study asks how people learn which option is best when rewards vary and the best option changes.

      {% if other_participant %}One thing that we told you was not true: the “other participant” was not
      a person. It was a computer program, set to score a little above you so that you would keep trying.
      Its score says nothing about how well you played, and did not affect your pay.{% endif %}

      The experimenter will answer your questions. Please do not describe the game to anyone who may
      take part later.
    footer: Please call the experimenter. Enter closes this window.
