title: Markup
summary: Its lesson has HTML and a script link.
track: more
minutes: 5
level: beginner
