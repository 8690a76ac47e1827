# Watches the ConfigMap note for two seconds, from the revision in ~/lab/position.
# It leaves that file as it is, so you can ask the same question again.
from=$(cat ~/lab/position) || exit
events=$(kubectl get --raw "/api/v1/namespaces/default/configmaps?fieldSelector=metadata.name=note&watch=true&timeoutSeconds=2&resourceVersion=$from") || exit

# Each event is a line of JSON with the whole object in it. Shorten them.
echo "Changes after revision $from:"
echo "$events" | sed \
  -e 's/^{"type":"ERROR".*"message":"\([^"]*\)".*"code":\([0-9]*\).*/ERROR \2: \1/' \
  -e 's/^{"type":"\([A-Z]*\)".*"resourceVersion":"\([0-9]*\)".*"text":"\([^"]*\)".*/\1 at \2: \3/' |
  tee ~/lab/received
