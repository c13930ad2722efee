# Follows a tag in a registry, and pins each new image to its digest. It looks every 15 minutes, or at once after
# `flotilla image import shop:live -n shop`.
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: shop}
spec:
  tags:
    - name: live
      from: {kind: DockerImage, name: "registry.example.com/shop:live"}
      importPolicy: {scheduled: true}
