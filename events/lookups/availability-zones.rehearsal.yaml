Type: Custom::AvailabilityZones
Valid: { Count: 2 }
Changed: { Count: 3, InstanceTypes: [m7g.large] }
Invalid: { Count: 9 }
