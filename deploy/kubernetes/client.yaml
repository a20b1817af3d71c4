# A StatefulSet starts no pod until the last one has ended, in a rollout, in a drain and
# when a node is lost. A Deployment promises that only for a rollout.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sandbox-client
spec:
  replicas: 1
  serviceName: sandbox-client
  # Otherwise a pod that is not ready, as with a wrong code, would block its own fix.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: sandbox-client
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sandbox-client
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod's first process then reaps orphans.
      shareProcessNamespace: true
      # The integrations save their data first.
      terminationGracePeriodSeconds: 40
      # For an integration that finds its devices by broadcast, or that they connect to:
      # hostNetwork: true
      # dnsPolicy: ClusterFirstWithHostNet
      # For one that must run beside its hardware:
      # nodeName: shed
      securityContext:
        # Set no fsGroup, which would open the key to that group at each mount.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: client
          image: hass-sandbox-client
          imagePullPolicy: IfNotPresent
          args: ["--name=$(GROUP)", "--url=$(URL)", "--keep=/keep"]
          envFrom:
            - configMapRef:
                name: sandbox-client
            - secretRef:
                name: sandbox-client
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # On a kernel without Landlock, only another user id keeps the integration
            # from the key. These give it one. It has no capability itself.
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
          resources:
            requests:
              cpu: 100m
              memory: 384Mi
              # For a serial port, name the resource of your cluster's device plugin here
              # and under limits. A hostPath would work only in a privileged container.
              # example.com/serial: 1
            limits:
              cpu: "2"
              memory: 2Gi
          startupProbe:
            exec:
              command: &alive [/opt/sandbox/bin/python, -P, -m, sandbox_client, --keep=/keep, --check=alive]
            periodSeconds: 5
            timeoutSeconds: 20
            failureThreshold: 60
          # It holds while Home Assistant is away, and during an update.
          livenessProbe:
            exec:
              command: *alive
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [/opt/sandbox/bin/python, -P, -m, sandbox_client, --keep=/keep, --check=connected]
            periodSeconds: 30
            timeoutSeconds: 20
          volumeMounts:
            - name: keep
              mountPath: /keep
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 64Mi
  # The key, the sandbox's files, and the client's updates of itself.
  volumeClaimTemplates:
    - metadata:
        name: keep
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 8Gi
