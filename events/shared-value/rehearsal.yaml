Type: Custom::SharedValue
Valid: {Name: network/cidr, Value: 10.0.0.0/16, Regions: [eu-west-1]}
Changed: {Name: network/cidr, Value: 10.1.0.0/16, Regions: [eu-west-1, ap-south-1]}
Replacing: {Name: network/cidrs, Value: [10.0.0.0/16, 10.1.0.0/16]}
Invalid:
  - {Name: ../secrets/db, Value: 10.0.0.0/16}
  - {Name: network/cidr, Value: "{{nested}}"}
