#!/bin/sh
# skip.sh NEED: ends a test that cannot run without NEED. The status is 77, which CTest shows as a
# skip, unless QUIESCE_TEST_LACKS is set and does not list NEED. Then the test fails.
case " ${QUIESCE_TEST_LACKS-$1} " in
*" $1 "*) echo "skipped: needs $1" && exit 77 ;;
*) echo "unexpected skip: needs $1" && exit 1 ;;
esac
