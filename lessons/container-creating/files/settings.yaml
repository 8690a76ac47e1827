apiVersion: v1
kind: ConfigMap
metadata:
  name: web-settings
  namespace: staging
data:
  settings.ini: |
    currency = EUR
