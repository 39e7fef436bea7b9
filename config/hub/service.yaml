apiVersion: v1
kind: Service
metadata:
  name: hub-metrics
spec:
  # Headless, since each replica is scraped by itself.
  clusterIP: None
  ports:
  - name: metrics
    port: 8080
    targetPort: http
