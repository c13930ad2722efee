# Follows a tag in a registry, and pins each new image to its digest.
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: shop}
spec:
  tags:
    - name: live
      from: {kind: DockerImage, name: "registry.example.com/shop:live"}
      importPolicy: {scheduled: true}
