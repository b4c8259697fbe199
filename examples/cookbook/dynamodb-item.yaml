AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Keeps one item in a DynamoDB table whose partition key is the string "id".

Parameters:
  Table:
    Type: String
  Id:
    Type: String
  Value:
    Type: String

Resources:
  Item:
    Type: Custom::ApiResource
    Properties:
      # Another table or id is another item: the new one is put, and then the old one is deleted.
      Key: !Sub dynamodb-item:${Table}:${Id}
      Create:
        - Call: dynamodb:PutItem
          Parameters:
            TableName: !Ref Table
            Item: {id: {S: !Ref Id}, value: {S: !Ref Value}}
            # If somebody else's item is there, this call is refused, and so Delete does not run.
            ConditionExpression: attribute_not_exists(id)
      Update:
        - Call: dynamodb:PutItem
          Parameters:
            TableName: !Ref Table
            Item: {id: {S: !Ref Id}, value: {S: !Ref Value}}
      Delete:
        - Call: dynamodb:DeleteItem
          Parameters:
            TableName: !Ref Table
            Key: {id: {S: !Ref Id}}
      Policy:
        - Effect: Allow
          Action: [dynamodb:DeleteItem, dynamodb:PutItem]
          Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Table}
          Condition:
            ForAllValues:StringEquals:
              dynamodb:LeadingKeys: [!Ref Id]
