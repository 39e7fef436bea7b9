package edits_test

import (
	"slices"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// kind is the manifests of one kind that random edits wander between.
type kind struct {
	object h.Object
	base   string
	slots  []slot
}

// slot is a field that can be absent, null, or one of its values. Its path has
// dots between names and indexes. One that ends in a dot takes the fields of its
// values, which belong together.
type slot struct {
	path   string
	values []string
}

func field(path string, values ...string) slot { return slot{path, values} }

func within(prefix string, slots ...slot) []slot {
	for i := range slots {
		slots[i].path = prefix + slots[i].path
	}
	return slots
}

func metadataSlots() []slot {
	return []slot{field("metadata.annotations", `{a: "1"}`, `{a: "2", b: ""}`), field("metadata.labels", `{a: "1"}`, `{b: "2"}`)}
}

func podSlots(template string) []slot {
	return slices.Concat(
		within(template+"metadata.", field("annotations", `{a: "1"}`, `{a: null, b: "2"}`), field("creationTimestamp")),
		within(template+"spec.",
			field("", `{serviceAccountName: one}`, `{serviceAccountName: two}`, `{serviceAccount: three}`),
			field("", `{dnsPolicy: Default}`, `{dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}`),
			field("securityContext", `{}`, `{runAsUser: 1, sysctls: null}`),
			field("terminationGracePeriodSeconds", `1`),
			field("nodeSelector", `{a: b}`, `{c: d}`),
			field("tolerations", `[{key: a, operator: Exists, value: null}]`, `[]`),
			field("imagePullSecrets", `[{name: a}]`, `[{name: b}, {name: a}]`),
			field("initContainers", `[{name: init, image: "init:1"}]`, `[{name: first, image: init}, {name: init, image: "init:latest", restartPolicy: Always}]`),
			field("volumes", `[{name: v}]`, `[{name: v, configMap: {name: c}}]`, `[{name: w, emptyDir: {medium: Memory}}, {name: v, secret: {secretName: s}}]`,
				`[{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]`, `[{name: v, azureDisk: {diskName: d, diskURI: "https://disk.example.com/d"}}]`),
		),
		within(template+"spec.containers.0.",
			field("", `{image: "app:latest"}`, `{image: "app:2"}`, `{image: app, imagePullPolicy: Never}`),
			field("args", `[a, b]`, `[b, null]`),
			field("env", `[{name: A, value: "1"}, {name: B, value: null}]`, `[{name: B, value: "2"}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`),
			field("ports", `[{containerPort: 80}]`, `[{containerPort: 53, protocol: UDP}, {containerPort: 80, name: http, hostPort: null}]`),
			field("resources", `{limits: {cpu: 0.5}}`, `{requests: {cpu: 10m, memory: null}, limits: null}`),
			field("readinessProbe", `{httpGet: {port: 80}}`, `{grpc: {port: 90}}`, `{exec: {command: [a]}, periodSeconds: 1}`),
			field("lifecycle", `{preStop: {httpGet: {port: 80}}}`, `{preStop: {exec: {command: [a]}}}`),
		),
	)
}

// template is for pods that never start, so that no Job finishes.
func template(restartPolicy string) string {
	return `template: {metadata: {labels: {app: a, sandbox.landfall/manual: "true"}},
	  spec: {restartPolicy: ` + restartPolicy + `, containers: [{name: app, image: "app:1"}]}}`
}

func jobSlots(spec string) []slot {
	return within(spec,
		field("parallelism", `0`, `2`),
		field("", `{completions: 2}`, `{completions: 2, completionMode: Indexed, backoffLimitPerIndex: 1}`),
		field("backoffLimit", `1`),
		field("activeDeadlineSeconds", `9000`),
		field("suspend", `true`, `false`),
		field("podFailurePolicy", `{rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}`),
	)
}

func kinds() []kind {
	const selector = `selector: {matchLabels: {app: a}}, `
	named := func(apiVersion, kind string) h.Object { return h.Named(apiVersion, kind, "edited") }
	return []kind{
		{named("apps/v1", "Deployment"), `spec: {` + selector + template("Always") + `}`, append(podSlots("spec.template."), within("spec.",
			field("replicas", `0`, `2`),
			field("strategy", `{}`, `{type: Recreate}`, `{type: Recreate, rollingUpdate: null}`, `{rollingUpdate: {maxSurge: 1}}`),
			field("revisionHistoryLimit", `1`),
			field("paused", `true`),
		)...)},
		{named("apps/v1", "StatefulSet"), `spec: {` + selector + template("Always") + `}`, append(podSlots("spec.template."), within("spec.",
			field("replicas", `0`),
			field("updateStrategy", `{}`, `{type: OnDelete}`, `{type: RollingUpdate}`, `{rollingUpdate: {partition: 1}}`),
			field("podManagementPolicy", `Parallel`),
			field("ordinals", `{start: 1}`),
			field("volumeClaimTemplates", `[{metadata: {name: data, creationTimestamp: null}, spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 1Mi}}}}]`),
		)...)},
		{named("batch/v1", "Job"), `spec: {` + template("Never") + `}`, append(jobSlots("spec."), podSlots("spec.template.")[2:4]...)},
		{named("batch/v1", "CronJob"), `spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {` + template("Never") + `}}}`, slices.Concat(
			podSlots("spec.jobTemplate.spec.template."), jobSlots("spec.jobTemplate.spec."),
			within("spec.", field("concurrencyPolicy", `Forbid`), field("suspend", `true`), field("timeZone", `Etc/UTC`)),
		)},
		{named("v1", "Service"), `spec: {ports: [{port: 80}]}`, within("spec.",
			field("", `{type: NodePort}`, `{type: NodePort, externalTrafficPolicy: Local}`, `{type: LoadBalancer, externalTrafficPolicy: Local}`,
				`{type: LoadBalancer}`, `{type: LoadBalancer, allocateLoadBalancerNodePorts: false}`,
				`{type: ExternalName, externalName: example.com}`, `{clusterIP: None}`, `{ipFamilyPolicy: PreferDualStack}`),
			field("", `{ports: [{port: 80, targetPort: web, nodePort: null}]}`, `{ports: [{port: 81, name: a}, {port: 80, name: b, protocol: UDP}]}`, `{ports: [{port: 80, name: a}]}`),
			field("", `{sessionAffinity: ClientIP}`, `{sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}}`),
			field("selector", `{app: a}`, `{app: b, tier: c}`),
			field("internalTrafficPolicy", `Local`),
		)},
		{named("networking.k8s.io/v1", "Ingress"), `spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}`, within("spec.",
			field("", `{defaultBackend: {service: {name: b, port: {name: web}}}}`, `{defaultBackend: {resource: {kind: Bucket, name: a}}}`),
			field("ingressClassName", `a`, `b`),
			field("tls", `[{hosts: [a.example.com], secretName: null}]`),
			field("rules", `[{host: a.example.com}]`, `[{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]`),
		)},
		{named("networking.k8s.io/v1", "NetworkPolicy"), `spec: {podSelector: {}}`, within("spec.",
			field("podSelector", `{matchLabels: {app: a}}`, `{matchExpressions: [{key: a, operator: Exists, values: null}]}`),
			field("ingress", `[{}]`, `[{ports: [{port: 80}], from: null}]`),
			field("egress", `[]`, `[{ports: [{port: 53, protocol: UDP}]}]`, `[{to: [{podSelector: {}}]}]`),
			field("policyTypes", `[Egress]`),
		)},
		{named("autoscaling/v2", "HorizontalPodAutoscaler"), `spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}`, within("spec.",
			field("minReplicas", `2`),
			field("metrics", `[]`, `[{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]`),
			field("behavior", `{}`, `{scaleDown: {stabilizationWindowSeconds: 5}}`, `{scaleUp: {selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 5}]}}`),
		)},
		{named("policy/v1", "PodDisruptionBudget"), `spec: {}`, within("spec.",
			field("", `{minAvailable: 1}`, `{maxUnavailable: 50%}`, `{minAvailable: null, maxUnavailable: 1}`),
			field("selector", `{}`, `{matchLabels: {app: b}}`),
			field("unhealthyPodEvictionPolicy", `AlwaysAllow`),
		)},
		{named("v1", "PersistentVolumeClaim"), `spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 1Mi}}}`, within("spec.",
			field("", `{dataSource: {kind: PersistentVolumeClaim, name: a}}`, `{dataSourceRef: {kind: PersistentVolumeClaim, name: a}}`),
			field("volumeMode", `Filesystem`, `Block`),
			field("volumeName"),
		)},
		{named("v1", "ServiceAccount"), ``, []slot{
			field("automountServiceAccountToken", `true`, `false`), field("imagePullSecrets", `[{name: a}]`, `[{name: b}, {name: a}]`),
		}},
		{named("v1", "ConfigMap"), ``, []slot{field("data", `{a: "1"}`, `{a: "2", b: ""}`, `{}`), field("binaryData", `{c: AAE=}`)}},
		{named("v1", "Secret"), ``, []slot{field("data", `{a: AAE=}`, `{a: AAI=, b: AAM=}`, `{b: AAM=}`)}},
	}
}
