AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Builds each new commit with a CodeBuild project, and fails the deployment unless the build succeeds.

Parameters:
  Project:
    Type: String
  Commit:
    Type: String

Resources:
  Build:
    Type: Custom::Task
    Properties:
      ServiceTimeout: 1800
      Steps:
        - Name: start
          Call: codebuild:StartBuild
          Parameters: {projectName: !Ref Project, sourceVersion: !Ref Commit}
        - Name: poll
          Call: codebuild:BatchGetBuilds
          Parameters:
            ids.$: "[start.build.id]"
          Until: poll.builds[0] && poll.builds[0].buildStatus != 'IN_PROGRESS'
          Assert: poll.builds[0].buildStatus == 'SUCCEEDED'
          Message: !Sub The build of ${Commit} did not succeed. See the log of the project ${Project}.
      # These steps run if ServiceTimeout is near, or the stack gives up while the build runs.
      Cancel:
        - Call: codebuild:StopBuild
          Parameters:
            id.$: start.build.id
      Select: {Id: start.build.id}
      Policy:
        - Effect: Allow
          Action: [codebuild:BatchGetBuilds, codebuild:StartBuild, codebuild:StopBuild]
          Resource: !Sub arn:${AWS::Partition}:codebuild:${AWS::Region}:${AWS::AccountId}:project/${Project}

Outputs:
  BuildId:
    Value: !GetAtt Build.Id
