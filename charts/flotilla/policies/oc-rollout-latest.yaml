# Without the subresource instantiate, `oc rollout latest` raises status.latestVersion by an ordinary update. A CRD drops
# that, while oc reports success. This turns it into the request that `flotilla dc latest` makes.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: oc-rollout-latest.flotilla.dev
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps.openshift.io], apiVersions: [v1], resources: [deploymentconfigs], operations: [UPDATE]}
  matchConditions:
    - name: raises-the-version
      expression: object.?status.?latestVersion.orValue(0) == oldObject.?status.?latestVersion.orValue(0) + 1
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}]) +
          [JSONPatch{op: "add", path: "/metadata/annotations/flotilla.dev~1deploy", value:
          "oc-" + oldObject.metadata.resourceVersion + "@" + string(oldObject.?status.?latestVersion.orValue(0))}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: oc-rollout-latest.flotilla.dev
spec:
  policyName: oc-rollout-latest.flotilla.dev
