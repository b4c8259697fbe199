# Gives back the values that it was deployed with.
Parameters:
  Text: { Type: String }
  Items: { Type: CommaDelimitedList }
  Blank: { Type: String, Default: not blank }
Resources:
  Topic: { Type: AWS::SNS::Topic }
Outputs:
  All:
    Value: !Join ["|", [!Ref Text, !Select [1, !Ref Items], !Ref Blank]]
