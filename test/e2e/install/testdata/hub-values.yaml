admissionService:
  type: LoadBalancer
  port: 8443
  annotations: {example.com/internal: "true"}
  loadBalancerSourceRanges: [192.0.2.0/24]
