Parameters:
  Name:
    Type: String
  Order:
    Type: String
    Default: descending

Resources:
  Lowered:
    Type: Custom::Lower
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 60
      Value: !Ref Name

  Sorted:
    Type: Custom::Sort
    Properties:
      ServiceToken: "{{resolve:ssm:/cfnkit/service-token}}"
      ServiceTimeout: 60
      Values: [9, 100, 20]
      Numeric: true
      Order: !Ref Order

Outputs:
  Lowered:
    Value: !GetAtt Lowered.Value
  Sorted:
    Value: !Join [" ", !GetAtt Sorted.Value]
