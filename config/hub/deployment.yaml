apiVersion: apps/v1
kind: Deployment
metadata:
  name: hub
spec:
  replicas: 2
  template:
    spec:
      # The hub talks only to kcp, where its Lease is too.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/component: hub
      containers:
      - name: hub
        image: landfall:devel
        command: [landfall]
        args: [hub, --kubeconfig, /etc/landfall/kubeconfig, --leader-elect, --listen-address, ":8080", --admission-address, ":9443"]
        ports:
        - name: admission
          containerPort: 9443
        - name: http
          containerPort: 8080
        livenessProbe:
          httpGet: {path: /healthz, port: http}
        readinessProbe:
          httpGet: {path: /readyz, port: http}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        # With a subPath the file would not follow a rotated Secret.
        - name: kcp-kubeconfig
          mountPath: /etc/landfall
          readOnly: true
      volumes:
      - name: kcp-kubeconfig
        secret:
          secretName: kcp-kubeconfig
