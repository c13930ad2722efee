package v1alpha1

import "encoding/json"

// RolloutTrafficRouting lists the routers that split a canary's traffic. Several may be set.
type RolloutTrafficRouting struct {
	ALB        *ALBTrafficRouting        `json:"alb,omitempty"`
	Ambassador *AmbassadorTrafficRouting `json:"ambassador,omitempty"`
	Apisix     *ApisixTrafficRouting     `json:"apisix,omitempty"`
	AppMesh    *AppMeshTrafficRouting    `json:"appMesh,omitempty"`
	Istio      *IstioTrafficRouting      `json:"istio,omitempty"`
	Nginx      *NginxTrafficRouting      `json:"nginx,omitempty"`
	SMI        *SMITrafficRouting        `json:"smi,omitempty"`
	Traefik    *TraefikTrafficRouting    `json:"traefik,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Plugins map[string]json.RawMessage `json:"plugins,omitempty"`

	// ManagedRoutes are the routes that header and mirror steps may create, in order of precedence.
	ManagedRoutes []ManagedRoute `json:"managedRoutes,omitempty"`
	// MaxTrafficWeight is the weight that stands for all traffic. The default is 100.
	MaxTrafficWeight *int32 `json:"maxTrafficWeight,omitempty"`
}

// ManagedRoute names a route that the controller creates and removes.
type ManagedRoute struct {
	Name string `json:"name"`
}

// ALBTrafficRouting sets weights through the action annotations of AWS Load Balancer Controller Ingresses.
type ALBTrafficRouting struct {
	Ingress          string            `json:"ingress,omitempty"`
	Ingresses        []string          `json:"ingresses,omitempty"`
	RootService      string            `json:"rootService,omitempty"`
	ServicePort      int32             `json:"servicePort"`
	AnnotationPrefix string            `json:"annotationPrefix,omitempty"`
	StickinessConfig *StickinessConfig `json:"stickinessConfig,omitempty"`
}

// StickinessConfig keeps a client on one target group.
type StickinessConfig struct {
	Enabled         bool  `json:"enabled"`
	DurationSeconds int64 `json:"durationSeconds"`
}

// AmbassadorTrafficRouting names Emissary Mappings.
type AmbassadorTrafficRouting struct {
	Mappings []string `json:"mappings"`
}

// ApisixTrafficRouting names an ApisixRoute.
type ApisixTrafficRouting struct {
	Route *ApisixRoute `json:"route,omitempty"`
}

// ApisixRoute is a route and the rules in it to change.
type ApisixRoute struct {
	Name  string   `json:"name"`
	Rules []string `json:"rules,omitempty"`
}

// AppMeshTrafficRouting names AWS App Mesh objects.
type AppMeshTrafficRouting struct {
	VirtualService   *AppMeshVirtualService   `json:"virtualService,omitempty"`
	VirtualNodeGroup *AppMeshVirtualNodeGroup `json:"virtualNodeGroup,omitempty"`
}

// AppMeshVirtualService is a virtual service and the routes in it to change.
type AppMeshVirtualService struct {
	Name   string   `json:"name"`
	Routes []string `json:"routes,omitempty"`
}

// AppMeshVirtualNodeGroup is the pair of virtual nodes that traffic is split between.
type AppMeshVirtualNodeGroup struct {
	CanaryVirtualNodeRef *AppMeshVirtualNodeReference `json:"canaryVirtualNodeRef"`
	StableVirtualNodeRef *AppMeshVirtualNodeReference `json:"stableVirtualNodeRef"`
}

// AppMeshVirtualNodeReference names a virtual node.
type AppMeshVirtualNodeReference struct {
	Name string `json:"name"`
}

// IstioTrafficRouting splits traffic between two hosts or, with a DestinationRule, two subsets of one host.
type IstioTrafficRouting struct {
	VirtualService  *IstioVirtualService  `json:"virtualService,omitempty"`
	VirtualServices []IstioVirtualService `json:"virtualServices,omitempty"`
	DestinationRule *IstioDestinationRule `json:"destinationRule,omitempty"`
}

// IstioVirtualService is a VirtualService and the routes in it to change.
type IstioVirtualService struct {
	Name      string     `json:"name"`
	Routes    []string   `json:"routes,omitempty"`
	TLSRoutes []TLSRoute `json:"tlsRoutes,omitempty"`
	TCPRoutes []TCPRoute `json:"tcpRoutes,omitempty"`
}

// TLSRoute picks TLS routes by port and server name.
type TLSRoute struct {
	Port     int64    `json:"port,omitempty"`
	SNIHosts []string `json:"sniHosts,omitempty"`
}

// TCPRoute picks TCP routes by port.
type TCPRoute struct {
	Port int64 `json:"port,omitempty"`
}

// IstioDestinationRule names the subsets that are pinned to the canary and stable revisions.
type IstioDestinationRule struct {
	Name                  string   `json:"name"`
	CanarySubsetName      string   `json:"canarySubsetName"`
	StableSubsetName      string   `json:"stableSubsetName"`
	AdditionalSubsetNames []string `json:"additionalSubsetNames,omitempty"`
}

// NginxTrafficRouting keeps a canary Ingress beside each stable one.
type NginxTrafficRouting struct {
	StableIngress    string   `json:"stableIngress,omitempty"`
	StableIngresses  []string `json:"stableIngresses,omitempty"`
	AnnotationPrefix string   `json:"annotationPrefix,omitempty"`
	// AdditionalIngressAnnotations get the prefix; CanaryIngressAnnotations are set as written.
	AdditionalIngressAnnotations map[string]string `json:"additionalIngressAnnotations,omitempty"`
	CanaryIngressAnnotations     map[string]string `json:"canaryIngressAnnotations,omitempty"`
}

// SMITrafficRouting names a Service Mesh Interface TrafficSplit.
type SMITrafficRouting struct {
	RootService      string `json:"rootService,omitempty"`
	TrafficSplitName string `json:"trafficSplitName,omitempty"`
}

// TraefikTrafficRouting names a weighted TraefikService.
type TraefikTrafficRouting struct {
	WeightedTraefikServiceName string `json:"weightedTraefikServiceName"`
}
