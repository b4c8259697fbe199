Type: Custom::Uuid
Valid: { Refresh: 1 }
Changed: { Refresh: 2 }
Invalid: { Version: 7 }
