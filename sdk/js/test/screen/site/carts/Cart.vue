<script setup>
import { ref } from "vue";

const quantity = ref(1);
const postcode = ref("");
const speed = ref("Slow");
const isGift = ref(false);
const isPaying = ref(false);
async function pay() {
  isPaying.value = true;
  if ((await fetch("/api/500/20", { method: "POST" })).ok) isPaying.value = false;
}
</script>

<template>
  <form @submit.prevent="pay">
    <h1>Cart</h1>
    <ul>
      <li>Tea × {{ quantity }} <button type="button" @click="quantity++">More</button></li>
    </ul>
    <p>Total: <b>4</b></p>
    <label>Postcode <input v-model="postcode" /></label>
    <label
      >Speed
      <select v-model="speed">
        <option>Slow</option>
        <option>Fast</option>
      </select></label
    >
    <label><input v-model="isGift" type="checkbox" /> Gift</label>
    <p>{{ speed }} {{ isGift ? "gift" : "parcel" }} to {{ postcode }}</p>
    <button :disabled="isPaying">Pay</button>
    <p v-if="isPaying" role="status">Paying</p>
  </form>
</template>
