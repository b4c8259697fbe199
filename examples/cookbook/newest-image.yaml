AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Finds the newest machine image whose name matches a pattern.

Parameters:
  Owner:
    Type: String
    Default: self
    Description: self, amazon or an account's id. Anybody can publish an image under any name.
  NamePattern:
    Type: String
    Description: Such as web-*.
  Refresh:
    Type: String
    Default: ""
    Description: Change this to look again. Until then the image stays, so an unrelated update replaces no instance.

Resources:
  Image:
    Type: Custom::ApiLookup
    Properties:
      Call: ec2:DescribeImages
      Parameters:
        Owners: [!Ref Owner]
        Filters:
          - {Name: name, Values: [!Ref NamePattern]}
          - {Name: state, Values: [available]}
      Select:
        Id: max_by(Images, &CreationDate).ImageId
      Refresh: !Ref Refresh

Outputs:
  ImageId:
    Value: !GetAtt Image.Id
