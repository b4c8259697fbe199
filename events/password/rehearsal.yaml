Type: Custom::GenPasswd
Valid: {Name: demo/db, Salt: 2027-01}
Changed: {Name: demo/db, Salt: 2027-07}
Replacing: {Name: demo/cache, Salt: 2027-01}
Invalid:
  - {Name: demo/db, Length: 8, MinDigits: 9}
  - {Name: ../shared/db}
