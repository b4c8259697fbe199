Type: Custom::In
Valid: { Value: prod, Values: [staging, prod] }
Changed: { Value: test, Values: [staging, prod] }
Invalid: { Value: prod }
