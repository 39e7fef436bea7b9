# What the tenant stores under the past release. It leaves out many fields that a
# cluster defaults, since a default that a later release adds would change a copy.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: red, size: large}
---
apiVersion: v1
kind: Secret
metadata: {name: password}
data: {current: b25lLXR3by10aHJlZQ==, previous: Zm91ci1maXZlLXNpeA==}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1024Ki}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
      - name: app
        image: app:1
        ports: [{name: http, containerPort: 8080}]
        env:
        - {name: DEBUG, value: "true"}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        envFrom: [{configMapRef: {name: settings}}]
        resources: {limits: {cpu: 1000m, memory: 64Mi}}
        readinessProbe: {httpGet: {port: http}}
        livenessProbe: {grpc: {port: 9090}}
        volumeMounts: [{name: uploads, mountPath: /uploads}, {name: password, mountPath: /password}]
      - {name: proxy, image: proxy}
      volumes:
      - {name: uploads, persistentVolumeClaim: {claimName: uploads}}
      - {name: password, secret: {secretName: password}}
      - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {matchLabels: {app: web}}, ingress: [{ports: [{port: 8080}]}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {clusterIP: None, selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - {name: db, image: "db:1", livenessProbe: {grpc: {port: 9090}}, volumeMounts: [{name: data, mountPath: /data}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "app:1", ports: [{containerPort: 8080}], livenessProbe: {grpc: {port: 9090}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: seed, image: "app:1", livenessProbe: {grpc: {port: 9090}}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: backup, image: "db:1"}]}}}}
---
# It never gets a copy, and is not tried again.
apiVersion: v1
kind: Service
metadata: {name: invalid}
spec: {ports: [{port: 70000}]}
---
# The cluster's policy denies it, so every syncer tries it again.
apiVersion: v1
kind: ConfigMap
metadata: {name: denied}
