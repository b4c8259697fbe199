Type: Custom::LogRetention
Valid: { Group: app, Days: 7 }
Changed: { Group: app, Days: 14 }
Replacing: { Group: unlimited, Days: 7 }
Invalid:
  - { Group: missing, Days: 7 }
  - { Group: app, Days: a week }
