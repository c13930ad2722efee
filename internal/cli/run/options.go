package run

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/zapr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

type options struct {
	cluster *kube.Flags
	known   []Controller

	fleet       shard.Options
	common      Common
	pod         election.Pod
	logging     logging
	controllers []string
	listen      string
	advertise   string
	profiling   bool
	qps         float32
	burst       int
}

// FleetName returns the name under which the replicas of an instance id find each other.
func FleetName(instanceID string) string { return strings.TrimSuffix("flotilla-"+instanceID, "-") }

func (o *options) addFlags(fs *pflag.FlagSet) {
	hostname, _ := os.Hostname()
	timings := election.DefaultTimings()
	fs.StringVar(&o.fleet.Name, "name", "", "this replica's stable name, different for each replica (default: the host's name)")
	o.fleet.Name = strings.ToLower(hostname)
	fs.StringVar(&o.listen, "listen", ":8080", "address that serves /metrics, /healthz and /readyz")
	fs.StringVar(&o.advertise, "advertise-address", "",
		"IP address or host name at which the other replicas reach --listen (default: that of --listen, or else the one that reaches the API server)")
	fs.StringSliceVar(&o.controllers, "controllers", nil,
		"controllers to run, of "+strings.Join(Names(o.known), ", ")+" (default: all whose CRDs are installed)")
	fs.StringVar(&o.common.InstanceID, "instance-id", "", "serve only the objects labelled for this instance, as a fleet of its own")
	fs.StringVar(&o.common.RolloutsNamespace, "rollouts-namespace", "",
		"namespace with the Secrets of analysis providers and the configuration of notifications (default: --namespace)")
	fs.StringSliceVar(&o.fleet.WatchNamespaces, "watch-namespaces", nil, "namespaces to serve (default: all)")
	fs.DurationVar(&o.fleet.Timings.LeaseDuration, "lease-duration", timings.LeaseDuration, "how long a replica may be silent before its slots are taken")
	fs.DurationVar(&o.fleet.Timings.RenewPeriod, "renew-period", timings.RenewPeriod, "time between renewals of a Lease")
	fs.IntVar(&o.fleet.Workers, "workers", 16, "reconciles that each controller runs at once, but for Applications, which have 32")
	fs.Float32Var(&o.qps, "kube-api-qps", 0, "most requests a second to the API server, Leases aside (default: no limit)")
	fs.IntVar(&o.burst, "kube-api-burst", 10, "requests that may go at once under --kube-api-qps")
	fs.BoolVar(&o.common.ObjectMetrics, "object-metrics", true, "export series for each object")
	fs.BoolVar(&o.profiling, "profiling", false, "serve Go's profiles under /debug/pprof")
	fs.StringVar((*string)(&o.pod.UID), "pod-uid", "", "UID of this replica's Pod; with it, an exit that the kubelet reports frees the slots at once")
	fs.StringVar(&o.pod.Container, "pod-container", "flotilla", "name of this replica's container")
	fs.StringVar(&o.pod.Selector, "pod-selector", "", "label selector of the fleet's Pods")
	o.logging.addFlags(fs)
	for _, controller := range o.known {
		if controller.AddFlags != nil {
			controller.AddFlags(fs)
		}
	}
}

// Names returns the controllers' names.
func Names(controllers []Controller) (names []string) {
	for _, controller := range controllers {
		names = append(names, controller.Name)
	}
	return names
}

func (o *options) chosen() []Controller {
	return slices.DeleteFunc(slices.Clone(o.known), func(c Controller) bool {
		return len(o.controllers) > 0 && !slices.Contains(o.controllers, c.Name)
	})
}

const spelling = "use lower-case letters, digits and '-', starting and ending with a letter or digit"

// CheckInstanceID refuses an id that no fleet can have.
func CheckInstanceID(id string) error {
	if id != "" && (len(id) > 54 || len(validation.IsDNS1123Label(id)) > 0) {
		return fmt.Errorf("--instance-id %q: %s, 54 at most", id, spelling)
	}
	return nil
}

func (o *options) validate() error {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	for _, name := range o.controllers {
		check(slices.Contains(Names(o.known), name), "--controllers: there is no controller %q; choose from %s", name, strings.Join(Names(o.known), ", "))
	}
	for _, namespace := range o.fleet.WatchNamespaces {
		check(len(validation.IsDNS1123Label(namespace)) == 0, "--watch-namespaces: %q is not a namespace's name; %s", namespace, spelling)
	}
	errs = append(errs, CheckInstanceID(o.common.InstanceID))
	check(len(o.fleet.Name) <= 128 && len(validation.IsDNS1123Subdomain(o.fleet.Name)) == 0, "--name %q: %s, 128 at most", o.fleet.Name, spelling)
	check(o.advertise == "" || net.ParseIP(o.advertise) != nil || len(validation.IsDNS1123Subdomain(o.advertise)) == 0,
		"--advertise-address %q: give an IP address or a host name, without a port", o.advertise)
	check(o.fleet.Workers > 0, "--workers must be at least 1")
	check(o.qps >= 0, "--kube-api-qps must not be negative; 0 sets no limit")
	check(o.burst > 0, "--kube-api-burst must be at least 1")
	check((o.pod.UID == "") == (o.pod.Selector == ""), "give both --pod-uid and --pod-selector, or neither")
	_, err := labels.Parse(o.pod.Selector)
	check(err == nil, "--pod-selector: %w", err)
	err = o.fleet.Timings.Validate()
	check(err == nil, "--lease-duration and --renew-period: %w", err)
	return errors.Join(errs...)
}

func (o *options) newFleet(log *zap.Logger, registerer prometheus.Registerer) (*shard.Fleet, error) {
	config, err := o.cluster.RESTConfig()
	if err != nil {
		return nil, err
	}
	fleet := o.fleet
	fleet.Fleet, fleet.Logger, fleet.Registerer = FleetName(o.common.InstanceID), log, registerer
	if fleet.Namespace, err = o.cluster.Namespace(); err != nil {
		return nil, err
	}
	if fleet.Address, err = advertised(o.advertise, o.listen, config); err != nil {
		zapr.NewLogger(log).Error(err, "a crash of this replica will be noticed only when its Lease runs out; give --advertise-address")
	}
	if o.pod.UID != "" {
		core, err := corev1.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		o.pod.Pods, fleet.Pod = core.Pods(fleet.Namespace), &o.pod
	}
	if o.qps > 0 {
		// One limiter for all kinds. QPS alone would give each kind its own.
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(o.qps, o.burst)
	}
	return shard.New(config, fleet)
}
