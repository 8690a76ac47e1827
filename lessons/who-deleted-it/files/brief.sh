# Reads audit entries, and prints for each its time, status, verb, object and user.
awk '
function after(pattern,   rest) {
  if (!match($0, pattern)) return ""
  rest = substr($0, RSTART + RLENGTH)
  sub(/[",}].*/, "", rest)
  return rest
}
{
  object = after("\"resource\":\"")
  name = after("\"objectRef\":[{][^}]*\"name\":\"")
  if (name != "") object = object "/" name
  print substr(after("\"requestReceivedTimestamp\":\""), 12, 8), after("\"code\":"),
    after("\"verb\":\""), object, after("\"user\":[{]\"username\":\"")
}'
