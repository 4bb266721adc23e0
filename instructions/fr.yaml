# Jinja templates. Numbers, shapes and keys come from the task; nothing may hint at the distributions.

words:
  go_on: Appuyez sur Entrée pour continuer.
  and: et
  decimal_mark: ","
  left: gauche
  middle: haut
  right: droite
  circle: un cercle
  square: un carré
  triangle: un triangle
  diamond: un losange
  pentagon: un pentagone
  hexagon: un hexagone
  star: une étoile
  cross: une croix

pages:
  key_check:
    title: Vos touches
    body: |
      Posez les doigts de la main droite sur les touches indiquées ci-dessous.

      Appuyez sur la touche de la forme {{ "du" if place == "middle" else "de" }} {{ place | word }} : « {{ key }} »
    footer: "{% if refused %}Cette touche ne peut pas servir ici.{% endif %}"

  key_test:
    title: Essayez vos touches
    body: Appuyez sur chaque touche. La case à la même position doit s’allumer.
    footer: "Entrée : tout va bien.     Retour arrière : redéfinir les touches."

  welcome:
    title: Bienvenue
    body: |
      Vous allez jouer à un jeu qui dure environ {{ minutes }} minute{{ "s" if minutes > 1 }}.

      {% if most > least %}Vous recevrez entre {{ least | number }} et {{ most | number }} {{ currency }},
      selon vos résultats.{% elif most %}Vous recevrez {{ most | number }} {{ currency }}.{% endif %}

      À chaque tour, vous verrez {{ symbols | map("word") | listed }}.
      Choisissez une forme : l’écran affichera ce qu’elle vous rapporte.

  answering:
    title: Comment répondre
    body: |
      Chaque touche choisit la forme qui occupe sa position, comme ci-dessous. Seul votre premier appui compte.

      Les formes s’affichent brièvement et vous avez {{ response | number }} s pour répondre.
      Si vous tardez trop, vous verrez « _ » et ne gagnerez rien à ce tour.

  goal:
    title: Votre objectif
    body: |
      Les formes changent de place d’un tour à l’autre. Votre gain dépend de la forme choisie,
      jamais de sa position.

      Essayez de trouver la forme qui rapporte le plus. De temps en temps, sans prévenir,
      une autre forme deviendra la meilleure.

  breaks:
    title: Les pauses
    body: |
      Le jeu comporte {{ blocks }} parties, séparées par des pauses.
      Reposez-vous autant que vous le souhaitez, puis appuyez sur Entrée pour reprendre.

      Les pauses n’ont aucun effet sur le jeu : il reprend là où vous l’avez laissé.

  bonuses:
    title: Votre bonus
    body: |
      {% if block_bonus %}Chaque partie vous rapporte un bonus pouvant atteindre
      {{ block_bonus | number }} {{ currency }}. Plus votre gain moyen y est élevé, plus ce bonus est grand.{% endif %}

      {% if final_bonus %}À la fin, {{ final_draws }} de vos tours seront tirés au sort. Plus leur moyenne est
      élevée, plus votre bonus final est grand, jusqu’à {{ final_bonus | number }} {{ currency }}.{% endif %}

      Un tour sans réponse compte pour zéro.

  before_starting:
    title: Avant de commencer
    body: |
      {% if training %}Vous commencerez par un court entraînement, qui ne compte pas.
      Vous pourrez ensuite poser vos questions.{% else %}Si vous avez des questions, posez-les maintenant.{% endif %}

      Merci de ne pas décrire ce jeu aux personnes qui pourraient y participer plus tard.

  training:
    title: Entraînement
    body: Ces tours ne comptent pas. Placez vos doigts sur les touches.
    footer: Appuyez sur Entrée pour commencer.

  training_over:
    title: Fin de l’entraînement
    body: Merci d’appeler la personne qui vous encadre et de lui poser vos questions.
    footer: "Responsable de la séance : appuyez sur Tab."

  training_review:
    title: Responsable de la séance
    body: |
      Choix de la meilleure forme dans la seconde moitié de chaque épisode :

      {% for episode in episodes %}Épisode {{ loop.index }} : {{ episode.correct }} sur {{ episode.trials }}
      {%- if not loop.first %}, inversion {{ "suivie" if episode.followed else "NON suivie" }}{% endif %}\
      {% endfor %}Tours sans réponse : {{ misses }}
    footer: "C : continuer vers le jeu.{% if may_repeat %}     R : refaire l’entraînement.{% endif %}"

  ready:
    title: Le jeu commence
    body: Désormais, chaque tour compte. Placez vos doigts sur les touches.
    footer: Appuyez sur Entrée pour commencer.

  break:
    title: "{% if block < blocks %}Pause{% else %}Dernière partie terminée{% endif %} ({{ block }}/{{ blocks }})"
    body: |
      {% if block_bonus %}Votre moyenne dans cette partie : {{ mean | number(1) }} {{ unit }}\
      {% if other is not none %}Un autre participant, sur les mêmes tours : {{ other | number(1) }} {{ unit }}\
      {% endif %}Votre bonus pour cette partie : {{ bonus | number(2) }} {{ currency }}{% if earlier %}\
      Vos moyennes précédentes : {{ earlier[-12:] | map("number", 1) | join("  ·  ") }}{% endif %}{% endif %}

      {% if choice and block < blocks %}Votre dernier choix était {{ choice | word }},
      pour un gain de {{ reward | number }} {{ unit }}.{% endif %}

  resumed:
    title: Reprise du jeu
    body: |
      Le jeu reprend là où vous l’avez laissé. Placez vos doigts sur les touches.

      {% if choice %}Votre dernier choix était {{ choice | word }}, pour un gain de {{ reward | number }} {{ unit }}.{% endif %}

  pause:
    title: Jeu suspendu
    body: |
      {% if misses %}Aucune réponse n’a été reçue lors des {{ misses }} derniers tours.
      Merci d’appeler la personne qui vous encadre : elle vérifiera le clavier.{% else %}Le jeu est en pause.{% endif %}

      Il reprendra là où vous l’avez laissé.

  quit:
    title: Arrêter la séance ?
    body: Tous les tours déjà joués sont enregistrés, et la séance pourra être reprise plus tard.
    footer: "Y : arrêter.     Entrée : continuer."

  scanner:
    title: Préparez-vous
    body: En attente du scanner…
    footer: ""

  payment:
    title: Le jeu est terminé
    body: |
      Pour votre participation : {{ least | number(2) }} {{ currency }}{% if block_bonus %}\
      Bonus des parties : {{ bonuses | number(2) }} {{ currency }}{% endif %}{% if final_bonus %}\
      Bonus final : {{ final | number(2) }} {{ currency }}{% endif %}

      Après arrondi, vous avez gagné {{ total | number(2) }} {{ currency }}.

  until_next_time:
    title: Merci
    body: |
      C’est tout pour aujourd’hui. Nous vous expliquerons l’étude après votre dernière séance.

      Merci de ne pas décrire ce jeu aux personnes qui pourraient y participer plus tard.
    footer: Merci d’appeler la personne qui vous encadre. Entrée ferme cette fenêtre.

  debriefing:
    title: Merci
    body: |
      Cette étude cherche à comprendre comment on apprend quelle option est la meilleure
      lorsque les gains varient et que cette option change.

      {% if other_participant %}Une de nos informations était fausse : l’« autre participant » n’était pas
      une personne, mais un programme réglé pour faire un peu mieux que vous, afin de vous motiver.
      Son score ne dit rien de la qualité de votre jeu et n’a pas modifié votre rémunération.{% endif %}

      Nous répondrons volontiers à vos questions. Merci de ne pas décrire ce jeu aux personnes
      qui pourraient y participer plus tard.
    footer: Merci d’appeler la personne qui vous encadre. Entrée ferme cette fenêtre.
