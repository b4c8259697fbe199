Type: Custom::InstanceTypes
Valid: { Candidates: [m7g.large] }
Changed: { Candidates: ["t3.*"] }
Invalid: { Candidates: [z9.huge] }
