Transform: Cfnkit

Parameters:
  Mode: {Type: String, Default: lazy, AllowedValues: [lazy, busy]}
  Code: {Type: String, Min: 3, AllowedPattern: '[a-z]+', AllowEmpty: true}
  Size: {Type: Number, Min: 1, Max: 9, AllowEmpty: true}
  Names: {Type: CommaDelimitedList, Default: a, Required: true}
  Accept: {Type: String, Widget: Checkbox, Default: yes, Required: true}
  Groups: {Type: List<AWS::EC2::SecurityGroup::Id>, Condition: Busy}
  Token: {Type: String, NoEcho: true, Required: true, Condition: Big}

Conditions:
  Busy: !Equals [!Ref Mode, busy]
  # No rule can say this one.
  Big: !Equals [!Select [0, !Ref Names], big]

Resources:
  Setting:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !If [Busy, !Sub 'code ${Code}', none]
