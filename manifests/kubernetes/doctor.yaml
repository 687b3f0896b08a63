# Examines every node, tries a pod on each, and changes nothing.
# Put your own image in the two places below, then:
#
#   kubectl apply -f doctor.yaml
#   kubectl -n kube-system wait --for=condition=complete job/hosthook-doctor --timeout=5m
#   kubectl -n kube-system logs job/hosthook-doctor
#   kubectl delete -f doctor.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: hosthook-doctor, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hosthook-doctor}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, get]} # to find the nodes, and which can be reached
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hosthook-doctor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hosthook-doctor}
subjects: [{kind: ServiceAccount, name: hosthook-doctor, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: hosthook-doctor, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, delete]} # to run a worker and a probe pod on each
  - {apiGroups: [""], resources: [pods/log], verbs: [get]} # for a long result
  - {apiGroups: [""], resources: [events], verbs: [list]} # to learn why a probe pod fails
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: hosthook-doctor, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hosthook-doctor}
subjects: [{kind: ServiceAccount, name: hosthook-doctor, namespace: kube-system}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: hosthook-doctor, namespace: kube-system}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 300
  template:
    spec:
      serviceAccountName: hosthook-doctor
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
          args: [cluster, doctor, --hook, "--image=localhost/hosthook:0.2.0"]
          securityContext:
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
