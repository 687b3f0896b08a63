# Repairs every node, setting files aside so that it can be undone, and tries a pod before and after.
# Put your own image in the two places below, then:
#
#   kubectl apply -f doctor-fix.yaml
#   kubectl -n kube-system wait --for=condition=complete job/hosthook-doctor-fix --timeout=5m
#   kubectl -n kube-system logs job/hosthook-doctor-fix
#   kubectl delete -f doctor-fix.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: hosthook-doctor-fix, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hosthook-doctor-fix}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, get]} # to find the nodes, and which can be reached
  - {apiGroups: [""], resources: [pods], verbs: [list]} # to make sure that a product has left a node
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hosthook-doctor-fix}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hosthook-doctor-fix}
subjects: [{kind: ServiceAccount, name: hosthook-doctor-fix, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: hosthook-doctor-fix, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, delete]} # to run a worker and a probe pod on each
  - {apiGroups: [""], resources: [pods/log], verbs: [get]} # for a long result
  - {apiGroups: [""], resources: [events], verbs: [list]} # to learn why a probe pod fails
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: hosthook-doctor-fix, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hosthook-doctor-fix}
subjects: [{kind: ServiceAccount, name: hosthook-doctor-fix, namespace: kube-system}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: hosthook-doctor-fix, namespace: kube-system}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 300
  template:
    spec:
      serviceAccountName: hosthook-doctor-fix
      restartPolicy: Never
      hostNetwork: true # The CNI may be what is broken.
      dnsPolicy: Default
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      containers:
        - name: coordinator
          image: localhost/hosthook:0.2.0
          args: [cluster, doctor, --fix, --hook, "--image=localhost/hosthook:0.2.0"]
          securityContext:
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
