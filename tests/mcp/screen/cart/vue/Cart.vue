<script setup>
import { ref } from "vue";
import { items, postOrder } from "../shop.js";

const name = ref("");
const postcode = ref("");
const outcome = ref("");
const total = items.reduce((sum, item) => sum + item.price, 0);

async function pay() {
  outcome.value = "paying";
  const response = await postOrder({ name: name.value, postcode: postcode.value, total });
  const { error } = await response.json();
  if (response.ok) outcome.value = error ?? "Thank you";
}
</script>

<template>
  <form @submit.prevent="pay">
    <h1>Cart</h1>
    <ul>
      <li v-for="item in items" :key="item.name">{{ item.name }}: {{ item.quantity }} at ${{ item.price }}</li>
    </ul>
    <p>Total: ${{ total }}</p>
    <label>Name <input v-model="name" /></label>
    <label>Postcode <input v-model="postcode" /></label>
    <button>Pay</button>
    <progress v-if="outcome === 'paying'" aria-label="Paying" />
    <p v-else-if="outcome" role="alert">{{ outcome }}</p>
  </form>
</template>
