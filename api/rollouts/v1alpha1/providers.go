package v1alpha1

import (
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MetricProvider holds exactly one source of measurements.
type MetricProvider struct {
	CloudWatch *CloudWatchMetric `json:"cloudWatch,omitempty"`
	Datadog    *DatadogMetric    `json:"datadog,omitempty"`
	Graphite   *GraphiteMetric   `json:"graphite,omitempty"`
	Influxdb   *InfluxdbMetric   `json:"influxdb,omitempty"`
	Job        *JobMetric        `json:"job,omitempty"`
	Kayenta    *KayentaMetric    `json:"kayenta,omitempty"`
	NewRelic   *NewRelicMetric   `json:"newRelic,omitempty"`
	Prometheus *PrometheusMetric `json:"prometheus,omitempty"`
	SkyWalking *SkyWalkingMetric `json:"skywalking,omitempty"`
	Wavefront  *WavefrontMetric  `json:"wavefront,omitempty"`
	Web        *WebMetric        `json:"web,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Plugin map[string]json.RawMessage `json:"plugin,omitempty"`
}

// PrometheusMetric is a PromQL query.
type PrometheusMetric struct {
	Address        string                    `json:"address,omitempty"`
	Query          string                    `json:"query,omitempty"`
	RangeQuery     *PrometheusRangeQueryArgs `json:"rangeQuery,omitempty"`
	Headers        []WebMetricHeader         `json:"headers,omitempty"`
	Authentication Authentication            `json:"authentication,omitempty"`
	Insecure       bool                      `json:"insecure,omitempty"`
	// Timeout is in seconds.
	Timeout *int64 `json:"timeout,omitempty"`
}

// PrometheusRangeQueryArgs makes a query a range query. Start and End are expressions that give times.
type PrometheusRangeQueryArgs struct {
	Start string         `json:"start,omitempty"`
	End   string         `json:"end,omitempty"`
	Step  DurationString `json:"step,omitempty"`
}

// WebMetric is an HTTP request whose JSON answer is the result.
type WebMetric struct {
	URL     string            `json:"url"`
	Method  WebMetricMethod   `json:"method,omitempty"`
	Headers []WebMetricHeader `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	JSONBody       json.RawMessage `json:"jsonBody,omitempty"`
	JSONPath       string          `json:"jsonPath,omitempty"`
	Authentication Authentication  `json:"authentication,omitempty"`
	Insecure       bool            `json:"insecure,omitempty"`
	TimeoutSeconds int64           `json:"timeoutSeconds,omitempty"`
}

// WebMetricMethod is an HTTP method.
type WebMetricMethod string

// The methods of a WebMetric.
const (
	WebMetricMethodGet  WebMetricMethod = "GET"
	WebMetricMethodPost WebMetricMethod = "POST"
	WebMetricMethodPut  WebMetricMethod = "PUT"
)

// WebMetricHeader is a request header.
type WebMetricHeader struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Authentication holds at most one way to sign in to a provider.
type Authentication struct {
	BasicAuth BasicAuthConfig `json:"basicAuth,omitempty"`
	OAuth2    OAuth2Config    `json:"oauth2,omitempty"`
	Sigv4     Sigv4Config     `json:"sigv4,omitempty"`
}

// BasicAuthConfig is HTTP basic authentication.
type BasicAuthConfig struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

// OAuth2Config is the OAuth 2 client-credentials flow.
type OAuth2Config struct {
	TokenURL     string   `json:"tokenUrl,omitempty"`
	ClientID     string   `json:"clientId,omitempty"`
	ClientSecret string   `json:"clientSecret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
}

// Sigv4Config is AWS request signing.
type Sigv4Config struct {
	Region  string `json:"region,omitempty"`
	Profile string `json:"profile,omitempty"`
	RoleARN string `json:"roleArn,omitempty"`
}

// JobMetric succeeds or fails with a Job.
type JobMetric struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec     batchv1.JobSpec   `json:"spec"`
}

// DatadogMetric is one Datadog query or, in API v2, a formula over several.
type DatadogMetric struct {
	// +kubebuilder:validation:Enum=v1;v2
	// +kubebuilder:default=v1
	APIVersion string            `json:"apiVersion,omitempty"`
	Query      string            `json:"query,omitempty"`
	Queries    map[string]string `json:"queries,omitempty"`
	Formula    string            `json:"formula,omitempty"`
	// +kubebuilder:validation:Enum=avg;min;max;sum;last;percentile;mean;l2norm;area
	Aggregator string `json:"aggregator,omitempty"`
	// +kubebuilder:default="5m"
	Interval DurationString `json:"interval,omitempty"`
	// +kubebuilder:default="10s"
	RequestTimeout DurationString `json:"requestTimeout,omitempty"`
	SecretRef      SecretRef      `json:"secretRef,omitempty"`
}

// SecretRef names a Secret in the controller's namespace or, with Namespaced, in the run's.
type SecretRef struct {
	Name       string `json:"name,omitempty"`
	Namespaced bool   `json:"namespaced,omitempty"`
}

// NewRelicMetric is an NRQL query.
type NewRelicMetric struct {
	Query string `json:"query"`
	// Profile names the Secret with the credentials.
	Profile string `json:"profile,omitempty"`
	// Timeout is in seconds.
	Timeout *int64 `json:"timeout,omitempty"`
}

// GraphiteMetric is a Graphite query.
type GraphiteMetric struct {
	Address string `json:"address,omitempty"`
	Query   string `json:"query,omitempty"`
}

// InfluxdbMetric is a Flux query.
type InfluxdbMetric struct {
	Profile string `json:"profile,omitempty"`
	Query   string `json:"query,omitempty"`
}

// WavefrontMetric is a Wavefront query.
type WavefrontMetric struct {
	Address string `json:"address,omitempty"`
	Query   string `json:"query,omitempty"`
}

// SkyWalkingMetric is an Apache SkyWalking query.
type SkyWalkingMetric struct {
	Address  string         `json:"address,omitempty"`
	Query    string         `json:"query,omitempty"`
	Interval DurationString `json:"interval,omitempty"`
}

// CloudWatchMetric is a GetMetricData request.
type CloudWatchMetric struct {
	MetricDataQueries []CloudWatchMetricDataQuery `json:"metricDataQueries"`
	Interval          DurationString              `json:"interval,omitempty"`
}

// CloudWatchMetricDataQuery is a statistic, or an expression over other queries.
type CloudWatchMetricDataQuery struct {
	ID         string                `json:"id,omitempty"`
	Label      *string               `json:"label,omitempty"`
	Expression *string               `json:"expression,omitempty"`
	MetricStat *CloudWatchMetricStat `json:"metricStat,omitempty"`
	Period     *intstr.IntOrString   `json:"period,omitempty"`
	ReturnData *bool                 `json:"returnData,omitempty"`
}

// CloudWatchMetricStat is a statistic of one metric.
type CloudWatchMetricStat struct {
	Metric CloudWatchMetricStatMetric `json:"metric,omitempty"`
	Stat   string                     `json:"stat,omitempty"`
	Unit   string                     `json:"unit,omitempty"`
	Period intstr.IntOrString         `json:"period,omitempty"`
}

// CloudWatchMetricStatMetric identifies a CloudWatch metric.
type CloudWatchMetricStatMetric struct {
	Namespace  *string                               `json:"namespace,omitempty"`
	MetricName string                                `json:"metricName,omitempty"`
	Dimensions []CloudWatchMetricStatMetricDimension `json:"dimensions,omitempty"`
}

// CloudWatchMetricStatMetricDimension narrows a CloudWatch metric.
type CloudWatchMetricStatMetricDimension struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
}

// KayentaMetric has Kayenta judge a canary against a baseline.
type KayentaMetric struct {
	Address                  string           `json:"address"`
	Application              string           `json:"application"`
	CanaryConfigName         string           `json:"canaryConfigName"`
	ConfigurationAccountName string           `json:"configurationAccountName"`
	MetricsAccountName       string           `json:"metricsAccountName"`
	StorageAccountName       string           `json:"storageAccountName"`
	Scopes                   []KayentaScope   `json:"scopes"`
	Threshold                KayentaThreshold `json:"threshold"`
	Lookback                 bool             `json:"lookback,omitempty"`
}

// KayentaThreshold is the scores that pass and that are inconclusive.
type KayentaThreshold struct {
	Pass     int64 `json:"pass"`
	Marginal int64 `json:"marginal"`
}

// KayentaScope is the two sides of a comparison.
type KayentaScope struct {
	Name            string      `json:"name"`
	ControlScope    ScopeDetail `json:"controlScope"`
	ExperimentScope ScopeDetail `json:"experimentScope"`
}

// ScopeDetail is one side of a KayentaScope.
type ScopeDetail struct {
	Scope  string `json:"scope"`
	Region string `json:"region"`
	Start  string `json:"start,omitempty"`
	End    string `json:"end,omitempty"`
	Step   int64  `json:"step"`
}
