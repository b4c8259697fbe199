Type: Custom::Account
Valid: { Refresh: 1 }
Changed: { Refresh: 2 }
Invalid: { Region: eu-west-1 }
