// Package monitoring generates Flotilla's Grafana dashboards and Prometheus alerts.
//
// Both expect the labels job, namespace and pod on each replica's series, as the
// chart's ServiceMonitor gives them.
package monitoring
