AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Runs a migration function once for each new schema version. A rollback does not run it again.

Parameters:
  SchemaVersion:
    Type: String

Resources:
  # Give the resources that need the new schema DependsOn: Migration.
  Migration:
    Type: Custom::Task
    Properties:
      FunctionName: !Ref Migrator
      Payload: {Version: !Ref SchemaVersion}
      Select: {Version: Version}
      Policy:
        - Effect: Allow
          Action: lambda:InvokeFunction
          Resource: !GetAtt Migrator.Arn

  Migrator:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Timeout: 600
      Role: !GetAtt MigratorRole.Arn
      Code:
        ZipFile: |
          def handler(event, context):
              version = int(event["Version"])
              # Migrate here. An exception fails the deployment.
              print(f"Migrated to version {version}")
              return {"Version": version}

  MigratorRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole

Outputs:
  Function:
    Value: !Ref Migrator
  Version:
    Value: !GetAtt Migration.Version
