<script>
  import { getState, postEvent } from "appduct";
  import "../../tools";

  postEvent("rendered");
</script>

<h1>edition 1</h1>
<p>{getState()}</p>
