# The server of a class, after seats.yaml. Change the two lines that say so.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: server, namespace: playground}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: server, namespace: playground}
spec:
  # Only one server can hold the data directory. A Deployment would start the next while one still stops.
  replicas: 1
  serviceName: server
  # So that an update does not wait for a server that is not ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: playground}
  template:
    metadata:
      labels: {app: playground}
    spec:
      serviceAccountName: server
      enableServiceLinks: false
      # Every sandbox goes to sleep first.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: &image controlplane-playground # Change: docker/Dockerfile's image, in your registry.
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --url=http://localhost:7480 # Change: the address at which browsers reach the Service.
            - --mode=class
            - --seats=30
            - --spares=2
            - --addr=0.0.0.0:7480
            - --kube-namespace=playground-seats
            - --image=$(IMAGE)
          env:
            - {name: IMAGE, value: *image}
          ports:
            - {name: http, containerPort: 7480}
          # Not /healthz, which fails while no sandbox can start, though those that run still work.
          readinessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/playground}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: server}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
---
apiVersion: v1
kind: Service
metadata: {name: server, namespace: playground}
spec:
  selector: {app: playground}
  ports:
    - {name: http, port: 7480, targetPort: http}
