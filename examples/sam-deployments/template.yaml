AWSTemplateFormatVersion: "2010-09-09"
Transform: [Cfnkit, AWS::Serverless-2016-10-31]
Description: SAM builds and uploads two releases of one function, and an alias shares its traffic between them.

Globals:
  Function:
    Runtime: python3.13
    Handler: app.handler
    Environment:
      Variables:
        AUDIENCE: world

Resources:
  # The role, and the settings that a release leaves out. No traffic reaches this code.
  Greeter:
    Type: AWS::Serverless::Function
    Properties:
      Handler: index.handler
      InlineCode: |
        def handler(event, context):
            return "Invoke the alias live."
      Tags:
        cfnkit:deployments: enabled

  Blue:
    Type: AWS::Serverless::Function
    Metadata:
      Cfnkit:
        DeploymentOf: Greeter
    Properties:
      CodeUri: blue

  Green:
    Type: AWS::Serverless::Function
    Metadata:
      Cfnkit:
        DeploymentOf: Greeter
    Properties:
      CodeUri: green
      Environment:
        Variables:
          GREETING: Welcome

  Live:
    Type: AWS::Lambda::Alias
    Properties:
      Name: live
      FunctionName: !Ref Greeter
      FunctionVersion: !GetAtt Blue.Version
      RoutingConfig:
        AdditionalVersionWeights:
          - FunctionVersion: !GetAtt Green.Version
            FunctionWeight: 0.1

Outputs:
  Function:
    Value: !Ref Greeter
  Blue:
    Value: !GetAtt Blue.Version
  Green:
    Value: !GetAtt Green.Version
