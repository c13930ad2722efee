package application

import (
	"cmp"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestADryRunKeepsWhatTheServerMayRefuseForOtherReasons(t *testing.T) {
	service := func(spec string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: Service, spec: {"+spec+"}}"), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	const balanced = "type: LoadBalancer, externalTrafficPolicy: Local"
	live := service(balanced + ", clusterIP: 10.0.0.1, ipFamilies: [IPv4], healthCheckNodePort: 30001, ports: [{nodePort: 30080}]")
	for _, c := range []struct{ spec, dryRun string }{
		{"type: NodePort, clusterIP: 10.0.0.1, ports: [{nodePort: 30080}, {nodePort: 30081}]", "type: NodePort, ports: [{}, {nodePort: 30081}]"},
		{balanced + ", healthCheckNodePort: 30001", balanced},
		{spec: "ports: [{nodePort: 30080}]"},
		{spec: "type: LoadBalancer, healthCheckNodePort: 30001"},
		{spec: "type: ExternalName, clusterIP: 10.0.0.1"},
		{spec: "ipFamilies: [IPv6], clusterIP: 10.0.0.1"},
	} {
		if got := withoutOwnAddresses(service(c.spec), live); !reflect.DeepEqual(got, service(cmp.Or(c.dryRun, c.spec))) {
			t.Errorf("%s is tried as %v", c.spec, got.Object["spec"])
		}
	}
}
