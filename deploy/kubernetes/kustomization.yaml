# Runs one sandbox in a cluster. Fill in the values that the Sandbox panel shows, name
# your image, and run `kubectl apply -k deploy/kubernetes`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Each sandbox needs its own suffix and its own instance label.
nameSuffix: -shed
labels:
  - pairs:
      app.kubernetes.io/name: sandbox-client
      app.kubernetes.io/instance: shed
    includeSelectors: true

images:
  - name: hass-sandbox-client
    newName: hass-sandbox-client
    newTag: latest

configMapGenerator:
  - name: sandbox-client
    literals:
      - GROUP=shed
      - URL=ws://HOST:8123

# The code works once. After that the key in the volume takes its place.
secretGenerator:
  - name: sandbox-client
    literals:
      - HASS_SANDBOX_PAIR=CODE

resources:
  - client.yaml
