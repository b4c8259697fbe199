AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Sets the retention of a log group that something else made, and puts the earlier value back on deletion.

Parameters:
  LogGroup:
    Type: String
  Days:
    Type: Number

Resources:
  Retention:
    Type: Custom::ApiResource
    Properties:
      Key: !Sub log-retention:${LogGroup}
      Create:
        # The groups are sorted by name, so the one with exactly this name is the first.
        - Name: before
          Call: logs:DescribeLogGroups
          Parameters: {logGroupNamePrefix: !Ref LogGroup}
        - Call: logs:PutRetentionPolicy
          Parameters: {logGroupName: !Ref LogGroup, retentionInDays: !Ref Days}
      Update:
        - Call: logs:PutRetentionPolicy
          Parameters: {logGroupName: !Ref LogGroup, retentionInDays: !Ref Days}
      Delete:
        - If: before.logGroups[0].retentionInDays
          Call: logs:PutRetentionPolicy
          Parameters:
            logGroupName: !Ref LogGroup
            retentionInDays.$: before.logGroups[0].retentionInDays
        - If: "!(before.logGroups[0].retentionInDays)"
          Call: logs:DeleteRetentionPolicy
          Parameters: {logGroupName: !Ref LogGroup}
      Policy:
        # IAM cannot narrow this action to one group.
        - Effect: Allow
          Action: logs:DescribeLogGroups
          Resource: "*"
        - Effect: Allow
          Action: [logs:DeleteRetentionPolicy, logs:PutRetentionPolicy]
          Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:${LogGroup}:*
