AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Two releases of one function share its traffic, for as long as you like.

Parameters:
  # Rename this for each release, so that a new release does not inherit the last one's weight.
  Release2Weight:
    Type: Number
    Default: 0.1
    MinValue: 0
    MaxValue: 1
    Description: The share of the traffic that green gets.

Resources:
  # The role, and the settings that a release leaves out. No traffic reaches this code.
  Greeter:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      InlineCode: |
        def handler(event, context):
            return "Invoke the alias live."
      Policies:
        - SQSPollerPolicy:
            QueueName: !GetAtt Requests.QueueName
      Tags:
        cfnkit:deployments: enabled

  Release1:
    Type: Custom::LambdaDeployment
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 600
      FunctionName: !Ref Greeter
      Environment:
        Variables:
          AUDIENCE: world
      Code:
        ZipFile: |
          import os
          def handler(event, context):
              print(greeting := f"Hello, {os.environ['AUDIENCE']}")
              return greeting

  Release2:
    Type: Custom::LambdaDeployment
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 600
      FunctionName: !Ref Greeter
      MemorySize: 256
      Environment:
        Variables:
          NAME: everyone
      Code:
        ZipFile: |
          import os
          def handler(event, context):
              print(greeting := f"Welcome, {os.environ['NAME']}")
              return greeting

  Live:
    Type: AWS::Lambda::Alias
    Properties:
      Name: live
      FunctionName: !Ref Greeter
      FunctionVersion: !GetAtt Release1.Version # blue
      RoutingConfig:
        AdditionalVersionWeights:
          - FunctionVersion: !GetAtt Release2.Version # green
            FunctionWeight: !Ref Release2Weight

  Requests:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete

  Trigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      EventSourceArn: !GetAtt Requests.Arn
      FunctionName: !Ref Live # The alias, never the function.

Outputs:
  Function:
    Value: !Ref Greeter
  Alias:
    Value: !Ref Live
  Queue:
    Value: !Ref Requests
