              - Sid: AccessNNN
                Effect: Allow
                Action:
                  - s3:GetObject
                  - s3:PutObject
                  - dynamodb:Query
                Resource:
                  - !Sub ${Uploads.Arn}/${App}/NNN/*
                  - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/NNN
