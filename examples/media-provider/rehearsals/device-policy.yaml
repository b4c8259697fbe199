Type: Custom::DevicePolicy
Valid:
  NamePrefix: cameras
  Document: { Statement: [{ Effect: Allow, Action: "iot:Connect", Resource: "*" }] }
Changed:
  NamePrefix: cameras
  Document: { Statement: [{ Effect: Allow, Action: "iot:Publish", Resource: "*" }] }
Replacing:
  NamePrefix: doorbells
  Document: { Statement: [{ Effect: Allow, Action: "iot:Connect", Resource: "*" }] }
Invalid:
  NamePrefix: no spaces
  Document: {}
