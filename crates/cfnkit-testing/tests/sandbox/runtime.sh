# A Lambda runtime that does what its event, a JSON string, says.

# call METHOD PATH [BODY] prints the answer, headers included.
call() {
  exec 3<>"/dev/tcp/${AWS_LAMBDA_RUNTIME_API/://}"
  printf '%s /2018-06-01/runtime/%s HTTP/1.1\r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s' \
    "$1" "$2" "${#3}" "$3" >&3
  tr -d '\r' <&3
}
header() { sed -n "s/^$1: //p" <<<"$event"; }
finish() { call POST "invocation/$(header lambda-runtime-aws-request-id)/$1" "$2" >/dev/null; }

case $START in
  fail) call POST init/error "no start" ;;
  exit) exit 4 ;;
esac

while event=$(call GET invocation/next) && [[ $event ]]; do
  case ${event##*$'\n'} in
    '"pid"') finish response $$ ;;
    '"deadline"') finish response "$(header lambda-runtime-deadline-ms)" ;;
    '"environment"') finish response "$(env)" ;;
    '"error"') finish error oops ;;
    '"crash"') echo out && echo err >&2 && exit 3 ;;
    '"leave"') finish response $$ && sleep 0.1 && exit ;;
    '"hang"') echo hanging && exec sleep 60 ;;
  esac
done
