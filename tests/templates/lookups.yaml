Parameters:
  Networks:
    Type: Number

Resources:
  Account:
    Type: Custom::Account
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 60

  Types:
    Type: Custom::InstanceTypes
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 60
      Candidates: [z9.huge, t3.*]

  Check:
    Type: Custom::Preflight
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 60
      Quotas:
        Vpcs: !Ref Networks
        InternetGateways: !Ref Networks

Outputs:
  DefaultVpc:
    Value: !GetAtt Account.DefaultVpcId
  Smallest:
    Value: !GetAtt Types.First
  Unchecked:
    Value: !Join [" ", !GetAtt Check.Unchecked]
