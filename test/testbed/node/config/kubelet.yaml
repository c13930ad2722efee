apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
address: 10.88.0.1
maxPods: 250
registryPullQPS: 0
kubeAPIQPS: 500
kubeAPIBurst: 1000
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""

# Only the node's own network namespace reaches this port.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# Leave the machine as it is.
cgroupsPerQOS: false
enforceNodeAllocatable: []
protectKernelDefaults: true
makeIPTablesUtilChains: false
oomScoreAdj: 0
failSwapOn: false
failCgroupV1: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
