AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Deletes the SSM parameters that an application wrote at run time, when its stack is deleted.

Parameters:
  Path:
    Type: String
    Description: Such as /shop/sessions. Everything below it is deleted, also if the stack's creation is rolled back.
    AllowedPattern: "(/[A-Za-z0-9_.-]+)+"

Resources:
  # Give the application DependsOn: Cleanup, so that it is deleted first and writes nothing afterwards.
  Cleanup:
    Type: Custom::Task
    Properties:
      RunOn: [StackDelete]
      Steps:
        - Name: found
          Call: ssm:DescribeParameters
          Parameters:
            ParameterFilters:
              - {Key: Name, Option: BeginsWith, Values: [!Sub "${Path}/"]}
        - ForEach: found.Parameters[].Name || `[]`
          Call: ssm:DeleteParameter
          Parameters: {Name.$: item}
          IgnoreErrors: [ParameterNotFound]
      Policy:
        # This action gives no values, and IAM cannot narrow it to a path.
        - Effect: Allow
          Action: ssm:DescribeParameters
          Resource: "*"
        - Effect: Allow
          Action: ssm:DeleteParameter
          Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${Path}/*
